<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.001" tests="4" errors="1" skipped="1" failures="1">
  <properties>
  </properties>
  <testcase name="shipsAbroad" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="lowersTotal" classname="shop.CartTest" time="0.001">
    <failure message="expected:&lt;90&gt; but was:&lt;100&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<90> but was:<100>
	at shop.CartTest.lowersTotal(CartTest.java:12)
]]></failure>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0"/>
  <testcase name="syncs" classname="shop.CartTest" time="0">
    <error message="not in sync yet" type="java.lang.IllegalStateException">java.lang.IllegalStateException: not in sync yet
	at shop.CartTest.syncs(CartTest.java:13)
</error>
  </testcase>
</testsuite>