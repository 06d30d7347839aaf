<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/src/shop/broken.test.js" time="0.133739" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="Cart" time="0.005342" disabled="0" errors="0" tests="3" failures="1" skipped="1" hostname="ci">
		<testcase name="adds an item" time="0.000954" classname="test"/>
		<testsuite name="with a coupon" time="0.002344" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="ci">
			<testcase name="lowers the total (10%)" time="0.001789" classname="test" failure="Expected values to be strictly equal:100 !== 90">
				<failure type="testCodeFailure" message="Expected values to be strictly equal:100 !== 90">
Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

100 !== 90

    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  100 !== 90
  
      at TestContext.&lt;anonymous> (/src/shop/cart.test.js:7:47)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 100,
    expected: 90,
    operator: 'strictEqual'
  }
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="ships abroad" time="0.000329" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testcase name="counts #1" time="0.000164" classname="test"/>
	<testcase name="is empty at first" time="0.000346" classname="test" failure="it has a hat">
		<failure type="testCodeFailure" message="it has a hat">
[Error [ERR_TEST_FAILURE]: it has a hat] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: it has a hat
      at TestContext.&lt;anonymous> (/src/shop/cart.test.js:12:40)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7) {
    generatedMessage: false,
    code: 'ERR_ASSERTION',
    actual: false,
    expected: true,
    operator: '=='
  }
}
		</failure>
	</testcase>
	<!-- tests 6 -->
	<!-- suites 2 -->
	<!-- pass 2 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 306.847476 -->
</testsuites>
