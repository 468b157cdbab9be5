# line 2: past the limit of 64 MiB
{{ "x" * 10 ** 10 }}
