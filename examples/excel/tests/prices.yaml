cases:
  cells keep their types:
    given: {port: price-lists, file: ../in/prices.xlsx}
    expect:
      sent:
        prices:
          - rows:
              - {article: "00412", price: 19.99, discount: 0.125, valid_from: 2025-03-01}
              - {article: "07300", price: 264.9, discount: null, valid_from: 2025-04-15}
        plain:
          - text: |
              article,price
              00412,19.99
              07300,264.9
