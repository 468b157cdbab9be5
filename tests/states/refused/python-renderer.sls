#!py
# line 1: the renderer `py` is not supported
