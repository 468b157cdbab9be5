# One key for each formula of this checkout, and data for them.
jinja: {}
includes: {}
forms: {}
dialect: {}
amendments: {}
contents: {}
site:
  name: shop
  ports: [80, 443]
  tls: {port: 8443, enabled: true}
  motd: "Grüße,\nsecond line\n"
  empty:
