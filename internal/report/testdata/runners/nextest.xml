<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="5" failures="2" errors="0" uuid="392746be-29ca-4f0d-a8d8-544c307fb6d2" timestamp="2026-12-31T22:13:58.277+00:00" time="0.036">
    <testsuite name="my-shop" tests="4" disabled="0" errors="0" failures="1">
        <testcase name="cart::adds" classname="my-shop" timestamp="2026-12-31T22:13:58.277+00:00" time="0.005">
        </testcase>
        <testcase name="cart::refuses_debt" classname="my-shop" timestamp="2026-12-31T22:13:58.283+00:00" time="0.006">
        </testcase>
        <testcase name="cart::syncs" classname="my-shop" timestamp="2026-12-31T22:13:58.296+00:00" time="0.005">
            <flakyFailure timestamp="2026-12-31T22:13:58.289+00:00" time="0.005" message="thread &apos;cart::syncs&apos; (3356) panicked at src/lib.rs:23:9" type="test failure with exit code 101">thread &apos;cart::syncs&apos; (3356) panicked at src/lib.rs:23:9:
not in sync yet
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test cart::syncs ... FAILED

failures:

failures:
    cart::syncs

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;cart::syncs&apos; (3356) panicked at src/lib.rs:23:9:
not in sync yet
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="cart::lowers_total" classname="my-shop" timestamp="2026-12-31T22:13:58.277+00:00" time="0.011">
            <failure message="thread &apos;cart::lowers_total&apos; (3352) panicked at src/lib.rs:18:9" type="test failure with exit code 101">thread &apos;cart::lowers_total&apos; (3352) panicked at src/lib.rs:18:9:
assertion `left == right` failed
  left: 100
 right: 90
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2026-12-31T22:13:58.290+00:00" time="0.016" message="thread &apos;cart::lowers_total&apos; (3360) panicked at src/lib.rs:18:9" type="test failure with exit code 101">thread &apos;cart::lowers_total&apos; (3360) panicked at src/lib.rs:18:9:
assertion `left == right` failed
  left: 100
 right: 90
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
paying
test cart::lowers_total ... FAILED

failures:

failures:
    cart::lowers_total

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;cart::lowers_total&apos; (3360) panicked at src/lib.rs:18:9:
assertion `left == right` failed
  left: 100
 right: 90
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
paying
test cart::lowers_total ... FAILED

failures:

failures:
    cart::lowers_total

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;cart::lowers_total&apos; (3352) panicked at src/lib.rs:18:9:
assertion `left == right` failed
  left: 100
 right: 90
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="my-shop::stock" tests="1" disabled="0" errors="0" failures="1">
        <testcase name="counts" classname="my-shop::stock" timestamp="2026-12-31T22:13:58.301+00:00" time="0.005">
            <failure message="process aborted with signal 6 (SIGABRT)" type="test abort">process aborted with signal 6 (SIGABRT)</failure>
            <rerunFailure timestamp="2026-12-31T22:13:58.307+00:00" time="0.006" message="process aborted with signal 6 (SIGABRT)" type="test abort">process aborted with signal 6 (SIGABRT)
                <system-out>
running 1 test
</system-out>
                <system-err></system-err>
            </rerunFailure>
            <system-out>
running 1 test
</system-out>
            <system-err></system-err>
        </testcase>
    </testsuite>
</testsuites>
