#!/bin/sh
echo "$# $1 $(id -un) $PWD" >/srv/requisites/script
