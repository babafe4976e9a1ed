cases:
  nothing goes until the wait is over:
    given:
      - port: payments
        rows:
          - {id: 1, depot: north, account: "1001", amount: 19.90}
          - {id: 2, depot: south, account: "1002", amount: 250.00}
      - wait: 4s
      - port: payments
        rows: [{id: 3, depot: north, account: "1003", amount: 0.15}]
      - expect:
          sent: {depots: [], bank: []}
          outcomes: {payments: {1: working}}
      - wait: 1s
      - expect:
          sent:
            depots:
              - rows: [{id: 1}, {id: 3}]
                props: {batch_by: north}
              - rows: [{id: 2}]
            bank:
              - text: |
                  H;ACME;EUR
                  P;1001;19.90
                  P;1002;250.00
                  P;1003;0.15
                  T;3;270.05
          outcomes: {payments: {1: done, 2: done, 3: done}}
