<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="Minitest::Result" skipped="1" failures="1" errors="1" tests="4" assertions="1" time="0.001724092999666027">
  <testcase name="test_ships_abroad" classname="Minitest::Result" assertions="0" time="7.727599995632772e-05">
    <skipped type="test_ships_abroad"/>
  </testcase>
  <testcase name="test_saves" classname="Minitest::Result" assertions="0" time="0.0015714050000497082">
    <error type="test_saves" message="IOError: the disk is full...">
Failure:
test_saves(Minitest::Result) [test/cart_test.rb:10]:
IOError: the disk is full
    test/cart_test.rb:10:in `test_saves'
    </error>
  </testcase>
  <testcase name="test_adds" classname="Minitest::Result" assertions="0" time="4.786999852512963e-06">
  </testcase>
  <testcase name="test_lowers_total" classname="Minitest::Result" assertions="1" time="7.062499980747816e-05">
    <failure type="test_lowers_total" message="Expected: 90...">
Failure:
test_lowers_total(Minitest::Result) [test/cart_test.rb:9]:
Expected: 90
  Actual: 100
    </failure>
  </testcase>
</testsuite>
