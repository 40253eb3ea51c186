<utility_space>
  <objective index="0" name="Holiday" type="objective">
    <issue index="1" name="Destination" type="discrete">
      <item index="1" value="Lisbon" evaluation="1"/>
      <item index="2" value="the Alps" evaluation="5"/>
      <item index="3" value="Crete" evaluation="3"/>
    </issue>
    <issue index="2" name="Lodging" type="discrete">
      <item index="1" value="tent" evaluation="8"/>
      <item index="2" value="flat" evaluation="6"/>
      <item index="3" value="hotel" evaluation="2"/>
    </issue>
    <issue index="3" name="Nights" type="integer" lowerbound="4" upperbound="14">
      <evaluator ftype="linear" offset="1.0" slope="-0.1"/>
    </issue>
    <weight index="1" value="0.2"/>
    <weight index="2" value="0.4"/>
    <weight index="3" value="0.4"/>
  </objective>
  <discount_factor value="1.0"/>
  <reservation value="0.25"/>
</utility_space>
