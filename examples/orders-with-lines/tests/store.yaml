tables:
  order_lines: {order_id: int, line_no: int, sku: varchar(20), qty: int}

cases:
  an order is stored with its lines:
    given:
      - port: web-orders
        name: order.xml
        text: |
          <Order po="A-17">
            <Customer>Harbour Cafe</Customer>
            <Line><Sku>bolt</Sku><Qty>40</Qty></Line>
            <Line><Sku>hinge</Sku><Qty>2</Qty></Line>
          </Order>
    expect:
      sent:
        store:
          - fields: {po: A-17, customer: Harbour Cafe}
            into:
              order_lines:
                rows:
                  - {order_id: 1, line_no: 1, sku: bolt, qty: 40}
                  - {order_id: 1, line_no: 2, sku: hinge, qty: 2}

  a bad line rejects its order:
    given:
      - port: web-orders
        name: order.json
        text: '{"po": "A-18", "Customer": "Mill", "Line": [{"Sku": "bolt", "Qty": 1}, {"Sku": "nut", "Qty": "some"}]}'
    expect:
      rejected:
        - {port: store, cause: "Line[2].qty"}
