<negotiation_template>
  <utility_space>
    <objective index="0" name="Holiday" type="objective">
      <issue index="1" name="Destination" type="discrete">
        <item index="1" value="Lisbon"/>
        <item index="2" value="the Alps"/>
        <item index="3" value="Crete"/>
      </issue>
      <issue index="2" name="Lodging" type="discrete">
        <item index="1" value="tent"/>
        <item index="2" value="flat"/>
        <item index="3" value="hotel"/>
      </issue>
      <issue index="3" name="Nights" type="integer" lowerbound="4" upperbound="14"/>
    </objective>
  </utility_space>
</negotiation_template>
