<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="Minitest::Result" skipped="1" failures="1" errors="1" tests="4" assertions="1" time="0.00013409199993930088">
  <testcase name="test_adds" classname="Minitest::Result" assertions="0" time="1.1116999985461007e-05">
  </testcase>
  <testcase name="test_saves" classname="Minitest::Result" assertions="0" time="6.485699998393102e-05">
    <error type="test_saves" message="IOError: the disk is full...">
Failure:
test_saves(Minitest::Result) [test/cart_test.rb:10]:
IOError: the disk is full
    test/cart_test.rb:10:in `test_saves'
    </error>
  </testcase>
  <testcase name="test_ships_abroad" classname="Minitest::Result" assertions="0" time="1.9589999965319294e-05">
    <skipped type="test_ships_abroad"/>
  </testcase>
  <testcase name="test_lowers_total" classname="Minitest::Result" assertions="1" time="3.852800000458956e-05">
    <failure type="test_lowers_total" message="Expected: 90...">
Failure:
test_lowers_total(Minitest::Result) [test/cart_test.rb:9]:
Expected: 90
  Actual: 100
    </failure>
  </testcase>
</testsuite>
