lookups:
  customer: [{code: A1, name: Acme, credit: 500}]

cases:
  only a known customer has credit:
    given:
      - port: orders
        rows: [{order_id: 1, customer: A1, total: 120.50}, {order_id: 2, customer: B2, total: 9.90}]
    expect:
      sent:
        outbox:
          - fields: {waybill_body: '{"order":1,"customer":"Acme","approved":true}'}
          - fields: {waybill_body: '{"order":2,"customer":"unknown","approved":false}'}
