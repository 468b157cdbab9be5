port: {{ 40 + 2 }}
mode: 0644
