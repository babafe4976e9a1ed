cases:
  a customer goes with its addresses:
    given:
      - port: customers
        rows: [{customer_no: 1, name: Harbour Supplies, Address: [{city: Bergen}]}]
    expect:
      sent:
        changes: [{fields: {customer_no: 1, Address: [{city: Bergen}]}}]
