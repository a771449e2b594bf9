# The shape of the Secret. Fill it in from wherever you keep secrets, and not in version control.
apiVersion: v1
kind: Secret
metadata:
  name: graphsink-kafka
stringData:
  username: replace-me
  password: replace-me
  ca.crt: replace-me
