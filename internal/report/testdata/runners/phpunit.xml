<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/src/shop/tests" tests="7" assertions="4" errors="2" warnings="0" failures="2" skipped="1" time="0.001597">
    <testsuite name="Shop\CartTest" file="/src/shop/tests/CartTest.php" tests="7" assertions="4" errors="2" warnings="0" failures="2" skipped="1" time="0.001597">
      <testcase name="testAdds" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="6" assertions="1" time="0.001028"/>
      <testcase name="testSaves" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="7" assertions="0" time="0.000296">
        <error type="RuntimeException">Shop\CartTest::testSaves
RuntimeException: the disk is full

/src/shop/tests/CartTest.php:7</error>
      </testcase>
      <testcase name="testShipsAbroad" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="8" assertions="0" time="0.000096">
        <skipped/>
      </testcase>
      <testcase name="testIsRisky" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="9" assertions="0" time="0.000013">
        <error type="PHPUnit\Framework\RiskyTestError">Shop\CartTest::testIsRisky
This test did not perform any assertions

/src/shop/tests/CartTest.php:9</error>
      </testcase>
      <testsuite name="Shop\CartTest::testLowersTotal" tests="3" assertions="3" errors="0" warnings="0" failures="2" skipped="0" time="0.000165">
        <testcase name="testLowersTotal with data set #0" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="12" assertions="1" time="0.000136">
          <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\CartTest::testLowersTotal with data set #0 (100, 'a')
Failed asserting that 100 is identical to 90.

/src/shop/tests/CartTest.php:12</failure>
        </testcase>
        <testcase name="testLowersTotal with data set &quot;ten (10%)&quot;" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="12" assertions="1" time="0.000021">
          <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\CartTest::testLowersTotal with data set "ten (10%)" (95, 'b')
Failed asserting that 95 is identical to 90.

/src/shop/tests/CartTest.php:12</failure>
        </testcase>
        <testcase name="testLowersTotal with data set #1" class="Shop\CartTest" classname="Shop.CartTest" file="/src/shop/tests/CartTest.php" line="12" assertions="1" time="0.000009"/>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
