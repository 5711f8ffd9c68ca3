# yaml-language-server: $schema=../../tools.schema.json
lookup_order:
  url: http://127.0.0.1:3000
  idempotent: true
refund_order:
  url: http://127.0.0.1:3000
  approval: true
  show: [order, cents]
spending_report:
  url: http://127.0.0.1:3000
  idempotent: true
