<testsuite name="shop">
  <testcase classname="shop" name="TestLogin" time="0.4"/>
  <testcase classname="shop" name="TestTax" time="0.1">
    <failure>tax_test.go:21: tax = 20, want 10</failure>
  </testcase>
  <testcase classname="shop" name="TestCheckout" time="1.2"/>
</testsuite>
