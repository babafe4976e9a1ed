cases:
  a new member gets a file, without the status column:
    given:
      - {port: new-members, rows: {member_id: 7, name: Ada, standing: New}}
    expect:
      sent:
        welcome:
          - name: 7.xml
            text: <Member><member_id>7</member_id><name>Ada</name></Member>
