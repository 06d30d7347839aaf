<testsuites id="" name="" tests="5" failures="1" skipped="1" errors="0" time="3.155172">
<testsuite name="cart.spec.js" timestamp="2026-12-31T22:11:57.129Z" hostname="chromium" tests="5" failures="1" skipped="1" time="0.122" errors="0">
<testcase name="Cart › adds an item" classname="cart.spec.js" time="0.002">
</testcase>
<testcase name="Cart › lowers the total (10%)" classname="cart.spec.js" time="0.023">
<system-out>
<![CDATA[
[[ATTACHMENT|../../../../../../src/test-results/cart-Cart-lowers-the-total-10--chromium/error-context.md]]

[[ATTACHMENT|../../../../../../src/test-results/cart-Cart-lowers-the-total-10--chromium-retry1/error-context.md]]
]]>
</system-out>
<failure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe">
<![CDATA[  [chromium] › cart.spec.js:5:3 › Cart › lowers the total (10%) › pay ──────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: 90
    Received: 100

      3 | test.describe('Cart', () => {
      4 |   test('adds an item', () => {});
    > 5 |   test('lowers the total (10%)', () => test.step('pay', () => expect(mended ? 90 : 100).toBe(90)));
        |                                                                                         ^
      6 |   test('syncs', ({}, info) => expect(mended || info.retry > 0).toBe(true));
      7 |   test.skip('ships abroad', () => {});
      8 |   test.fail('wraps gifts', () => expect(1).toBe(2));
        at /src/shop/tests/cart.spec.js:5:89

    Error Context: ../../../test-results/cart-Cart-lowers-the-total-10--chromium/error-context.md

    Retry #1 ───────────────────────────────────────────────────────────────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: 90
    Received: 100

      3 | test.describe('Cart', () => {
      4 |   test('adds an item', () => {});
    > 5 |   test('lowers the total (10%)', () => test.step('pay', () => expect(mended ? 90 : 100).toBe(90)));
        |                                                                                         ^
      6 |   test('syncs', ({}, info) => expect(mended || info.retry > 0).toBe(true));
      7 |   test.skip('ships abroad', () => {});
      8 |   test.fail('wraps gifts', () => expect(1).toBe(2));
        at /src/shop/tests/cart.spec.js:5:89

    Error Context: ../../../test-results/cart-Cart-lowers-the-total-10--chromium-retry1/error-context.md
]]>
</failure>
</testcase>
<testcase name="Cart › syncs" classname="cart.spec.js" time="0.031">
<system-out>
<![CDATA[
[[ATTACHMENT|../../../../../../src/test-results/cart-Cart-syncs-chromium/error-context.md]]
]]>
</system-out>
</testcase>
<testcase name="Cart › ships abroad" classname="cart.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="Cart › wraps gifts" classname="cart.spec.js" time="0.066">
<properties>
<property name="fail" value="">
</property>
</properties>
<system-out>
<![CDATA[
[[ATTACHMENT|../../../../../../src/test-results/cart-Cart-wraps-gifts-chromium/error-context.md]]
]]>
</system-out>
</testcase>
</testsuite>
</testsuites>