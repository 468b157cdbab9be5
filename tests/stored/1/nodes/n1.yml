applications: [certs]
parameters:
  word: 'ENC[age1:YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBHRVYrak9kbUxVQ3MwWTJjcEVWZ3BlcXlYT0ZlTXd6NmthN2Iwa05kQTJnCkVXVnMzQWZkSFZESTJjWXNtTTdaT1YwT0ZJS1ZmVkdCUmJqK1pLa2xnaFUKLT4gZUxxL30tZ3JlYXNlCkx2ajd4Zm8zc0lZWmxaN0YzN1M5Nng5c1hmNTE1dmJSMUQ2TktXTWErR1FTMFNqOVZTSjBpWWF5bWJ1K1I2VXcKV1drWFRqZW9YeFpMbytFTnU1TDl5ZwotLS0gSk9Vb1d2YWllT1BOY21KaUtoZG9vTlZYK0g4U1dwcTFqam1jT0FWRzlhRQq3H1cHMl7ELU8RbevfLVfJsNYRkDlvW0iFqmOWOv4XSg9Ghtigzn/FOcS+qlwZ8OGKi0sN1A==]'
  kmodel:
    transport: local
    ledger: .kmodel/ledger
    pki:
      authorities:
        main: {lifetime: 200y}
