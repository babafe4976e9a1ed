cases:
  the history says which port took each reading:
    given:
      - {port: left, rows: {reading_id: 1, litres: 12.5}}
      - {port: right, rows: {reading_id: 2, litres: 0.25}}
    expect:
      sent:
        history:
          - fields: {reading_id: 1, litres: 12.5, taken_by: left, poll_id: <any>}
          - fields: {reading_id: 2, litres: 0.25, taken_by: right, poll_id: <any>}
