# No SQL is run, so the rows here are those that `where` lets through.
cases:
  an invoice is exported, and its tracking row is told:
    given:
      - {port: approved-invoices, rows: {invoice_no: 2, amount: 310.40, approved_by: finance}}
    expect:
      sent:
        accounts:
          - name: 2.json
            fields: {invoice_no: 2, amount: 310.40}
      outcomes:
        approved-invoices: {2: done}
