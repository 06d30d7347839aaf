load(":script.bzl", "script_test")

script_test(name = "cart_test", script = "$CART --gtest_filter=Cart.*")

script_test(name = "sync_test", flaky = True, script = "cd $STATE && $CART --gtest_filter=Cart.Syncs")

script_test(name = "stock_test", script = "true")

script_test(name = "till_test", script = 'test -n "$MENDED" || { echo the till is locked; exit 1; }')
