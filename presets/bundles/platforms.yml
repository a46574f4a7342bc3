# Consent to a backend that enforces only part of the policy.
plugins:
  - { id: partial-sandbox, name: dsh:safety/partial }
