<Order po="A-17">
  <Customer>Harbour Cafe</Customer>
  <Line><Sku>bolt</Sku><Qty>40</Qty></Line>
  <Line><Sku>hinge</Sku><Qty>2</Qty></Line>
</Order>
