<testsuite name="shop">
  <testcase classname="shop" name="TestLogin" time="0.4"/>
  <testcase classname="shop" name="TestTax" time="0.1"/>
  <testcase classname="shop" name="TestCheckout" time="5.0">
    <failure>checkout_test.go:48: the payment gateway closed the connection</failure>
  </testcase>
</testsuite>
