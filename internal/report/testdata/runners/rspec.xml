<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="5" skipped="1" failures="2" errors="0" time="0.092059" timestamp="2026-12-31T22:33:04+00:00" hostname="ci">
<properties>
<property name="seed" value="57016"/>
</properties>
<testcase classname="spec.cart_spec" name="Cart adds an item" file="./spec/cart_spec.rb" time="0.000173"></testcase>
<testcase classname="spec.cart_spec" name="Cart syncs" file="./spec/cart_spec.rb" time="0.083386"></testcase>
<testcase classname="spec.cart_spec" name="Cart ships abroad" file="./spec/cart_spec.rb" time="0.000191"><skipped/></testcase>
<testcase classname="spec.cart_spec" name="Cart has no hat" file="./spec/cart_spec.rb" time="0.000185"><failure message="it has one" type="RuntimeError">Failure/Error: it(&apos;has no hat&apos;) { raise &apos;it has one&apos; unless mended }

RuntimeError:
  it has one
./spec/cart_spec.rb:12:in `block (2 levels) in &lt;top (required)&gt;&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:124:in `block in run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `loop&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec_ext/rspec_ext.rb:12:in `run_with_retry&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:37:in `block (2 levels) in setup&apos;</failure></testcase>
<testcase classname="spec.cart_spec" name="Cart with a coupon lowers the total (10%)" file="./spec/cart_spec.rb" time="0.000517"><failure message="
expected: 90
     got: 100

(compared using ==)
" type="RSpec::Expectations::ExpectationNotMetError">Failure/Error: it(&apos;lowers the total (10%)&apos;) { expect(mended ? 90 : 100).to eq(90) }

  expected: 90
       got: 100

  (compared using ==)
./spec/cart_spec.rb:8:in `block (3 levels) in &lt;top (required)&gt;&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:124:in `block in run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `loop&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec_ext/rspec_ext.rb:12:in `run_with_retry&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:37:in `block (2 levels) in setup&apos;</failure></testcase>
</testsuite>
