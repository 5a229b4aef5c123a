# What `ziac handover` tells the client beyond the spec.
format: 1

duties:
  installer: {who: developer@example.org, party: consultant}
  operator: {who: it@example.org, party: customer}
  billing: {who: registrar@example.org, party: customer}
  credentials: {who: it@example.org, party: customer}
  backups: {who: it@example.org, party: customer}
  approver: {who: support-lead@example.org, party: customer}
  incidents: {who: developer@example.org, party: consultant}

charges:
  - {what: The model's tokens, amount: Metered by Anthropic for each case, paid_by: customer}

development:
  host: A coding agent on the developer's machine
  providers: [Anthropic]
  sent: [The spec and the code, Synthetic cases]
  retention: No customer material was used, so none is kept.
