<?xml version="1.0" encoding="ISO-8859-1"?>
<pnml>
  <net id="Net-One" type="P/T net">
    <token id="Default" enabled="true" red="0" green="0" blue="0"/>
    <token id="Red" enabled="false" red="255" green="0" blue="0"/>
    <place id="stock">
      <initialMarking><value>Default,7,Red,0</value></initialMarking>
      <capacity><value>0</value></capacity>
    </place>
    <place id="shelf"><initialMarking><value/></initialMarking><capacity><value>2</value></capacity></place>
    <transition id="spoil">
      <timed><value>true</value></timed><rate><value>0.5</value></rate><priority><value>9</value></priority>
    </transition>
    <transition id="fill"><timed><value>false</value></timed><priority><value>1</value></priority></transition>
    <arc id="stock to fill" source="stock" target="fill"><inscription><value>Default,2</value></inscription></arc>
    <arc id="fill to shelf" source="fill" target="shelf"><type value="normal"/></arc>
    <arc id="stock to spoil" source="stock" target="spoil"/>
  </net>
</pnml>
