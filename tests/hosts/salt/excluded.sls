/srv/excluded: file.directory
