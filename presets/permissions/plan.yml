description: Investigates and proposes a plan, and changes nothing
sandbox: read-only
approval: ask
planOnly: true
guidance: >-
  Permissions: plan. Investigate, then answer with a plan for the user to approve: the files to change, the
  steps, and how to check the result. Commands run read-only with no network. Every write and every request
  for more access is refused, so do not try them.
