<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="6" skipped="1" failures="2" errors="0" time="0.029104" timestamp="2026-12-31T22:13:58+00:00" hostname="ci">
<properties>
<property name="seed" value="43417"/>
</properties>
<testcase classname="spec.cart_spec" name="Cart adds an item" file="./spec/cart_spec.rb" time="0.000193"></testcase>
<testcase classname="spec.cart_spec" name="Cart syncs" file="./spec/cart_spec.rb" time="0.026258"></testcase>
<testcase classname="spec.cart_spec" name="Cart ships abroad" file="./spec/cart_spec.rb" time="0.000016"><skipped/></testcase>
<testcase classname="spec.cart_spec" name="Cart has no hat" file="./spec/cart_spec.rb" time="0.000241"><failure message="it has one" type="RuntimeError">Failure/Error: %w[hat cap].each { |item| it(&quot;has no #{item}&quot;) { raise &apos;it has one&apos; unless mended || item == &apos;cap&apos; } }

RuntimeError:
  it has one
./spec/cart_spec.rb:12:in `block (3 levels) in &lt;top (required)&gt;&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:124:in `block in run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `loop&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:110:in `run&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec_ext/rspec_ext.rb:12:in `run_with_retry&apos;
/usr/share/rubygems-integration/all/gems/rspec-retry-0.6.2/lib/rspec/retry.rb:37:in `block (2 levels) in setup&apos;</failure></testcase>
<testcase classname="spec.cart_spec" name="Cart has no cap" file="./spec/cart_spec.rb" time="0.000152"></testcase>
<testcase classname="spec.cart_spec" name="Cart with a coupon lowers the total (10%)" file="./spec/cart_spec.rb" time="0.000567"><failure message="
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
