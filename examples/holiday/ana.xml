<utility_space>
  <objective index="0" name="Holiday" type="objective">
    <issue index="1" name="Destination" type="discrete">
      <item index="1" value="Lisbon" evaluation="10"/>
      <item index="2" value="the Alps" evaluation="2"/>
      <item index="3" value="Crete" evaluation="6"/>
    </issue>
    <issue index="2" name="Lodging" type="discrete">
      <item index="1" value="tent" evaluation="1"/>
      <item index="2" value="flat" evaluation="3"/>
      <item index="3" value="hotel" evaluation="4"/>
    </issue>
    <issue index="3" name="Nights" type="integer" lowerbound="4" upperbound="14">
      <evaluator ftype="linear" offset="0.0" slope="0.1"/>
    </issue>
    <weight index="1" value="0.5"/>
    <weight index="2" value="0.3"/>
    <weight index="3" value="0.2"/>
  </objective>
  <discount_factor value="0.9"/>
  <reservation value="0.3"/>
</utility_space>
