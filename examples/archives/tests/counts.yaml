cases:
  each member is a file of its own:
    given: {port: counts, file: ../in/counts.zip}
    expect:
      sent:
        stock:
          - rows: [{source: north.csv, article: bolt, quantity: 75}, {source: north.csv, article: hinge, quantity: 12}]
          - rows: [{source: south.csv, article: bolt, quantity: 8}]
      ignore: [copies]
