#!/bin/bash
# make.sh OUT [FAMILY...] writes the fixtures to the folder OUT. Run it in a copy of this folder, with the
# tools of ../README.md on the PATH and their npm packages in a node_modules above it. It needs no network.
out=$(realpath "$1") top=$PWD
shift
export CI=true LANG=C.UTF-8 NO_COLOR=1 DO_NOT_TRACK=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 TURBO_NO_UPDATE_NOTIFIER=1 npm_config_update_notifier=false

to() { local name=$1; shift; "$@" >"$out/$name.txt" 2>&1 </dev/null; }
# both NAME COMMAND... also writes NAME-green, with every test mended.
both() { MENDED=1 to "$1-green" "${@:2}"; to "$@"; }

make_jest() {
	cd jest
	export JEST_JUNIT_OUTPUT_FILE=$out/jest.xml
	both jest jest -i --no-cache --reporters default --reporters jest-junit
	to jest-verbose jest -i --verbose
	RETRY=1 to jest-retry jest -i cart stock
	RETRY=1 to jest-retry-verbose jest -i --verbose cart stock
	GITHUB_ACTIONS=true to jest-github jest -i --reporters github-actions --reporters summary
	to jest-bail jest -i --bail cart stock
}

make_vitest() {
	cd vitest
	both vitest vitest run --reporter default --reporter junit --outputFile "$out/vitest.xml"
	to vitest-verbose vitest run --reporter verbose
	to vitest-dot vitest run --reporter dot
	to vitest-4 node ../../node_modules/vitest4/vitest.mjs run
}

make_mocha() {
	cd mocha
	both mocha mocha
	both mocha-dot mocha -R dot
	mocha -R xunit -O output="$out/mocha.xml" >/dev/null
	mocha -R mocha-junit-reporter -O mochaFile="$out/mocha-junit-reporter.xml" >/dev/null
}

make_playwright() {
	cd playwright
	export PLAYWRIGHT_JUNIT_OUTPUT_FILE=$out/playwright.xml
	both playwright-dot playwright test --reporter dot,junit
	for reporter in list line github; do to playwright-$reporter playwright test --reporter $reporter; done
}

make_node() {
	cd node
	to node-spec node --test --test-reporter spec
	to node-tap node --test --test-reporter tap
	node --test --test-reporter junit >"$out/node.xml"
}

make_monorepo() {
	mkdir -p monorepo/packages && cp -r jest mocha monorepo/packages && cd monorepo
	echo '{"name": "shop", "packageManager": "npm@11.0.0", "workspaces": ["packages/*"]}' >package.json
	echo '{"tasks": {"test": {}}}' >turbo.json
	echo '{"name": "web", "version": "1.0.0", "jest": {}, "scripts": {"test": "jest -i"}}' >packages/jest/package.json
	echo '{"name": "api", "version": "1.0.0", "scripts": {"test": "mocha"}}' >packages/mocha/package.json
	to turbo turbo run test --continue --log-order stream --env-mode loose
	to concurrently concurrently 'cd packages/jest && jest -i' 'cd packages/mocha && mocha'
}

make_maven() {
	cd java
	cp -rL /usr/share/maven-repo ../repository
	local maven="mvn -B -o -Dmaven.repo.local=../repository test"
	both maven $maven
	cp target/surefire-reports/TEST-shop.CartTest.xml "$out/maven.xml"
	to maven-rerun $maven -Dsurefire.rerunFailingTestsCount=2
	NO_DATABASE=1 to maven-hook $maven
	CRASH=1 to maven-crash $maven
	# The report lists every setting of the machine.
	sed -i '/<property /d' "$out/maven.xml"
}

make_gradle() {
	cd java
	local gradle="gradle --offline --no-daemon --console plain -g ../gradle-home test"
	both gradle $gradle
	cp build/test-results/test/TEST-shop.CartTest.xml "$out/gradle.xml"
	VERBOSE=1 NO_DATABASE=1 to gradle-verbose $gradle
}

make_rust() {
	cd rust
	export CARGO_NET_OFFLINE=true RUST_BACKTRACE=0
	both cargo cargo test --no-fail-fast
	both cargo-quiet cargo test -q
	to cargo-uncaptured cargo test --lib -- --nocapture --test-threads 1
	CRASH=1 MENDED=1 to cargo-crash cargo test
	to nextest-fail-fast cargo nextest run -j 1
	MENDED=1 to nextest-green cargo nextest run
	touch first-try
	CRASH=1 to nextest cargo nextest run --retries 1 --no-fail-fast --final-status-level all --failure-output immediate-final
	cp target/nextest/default/junit.xml "$out/nextest.xml"
}

make_ruby() {
	cd ruby
	both rspec rspec -f progress -f RspecJunitFormatter -o "$out/rspec.xml"
	to rspec-documentation rspec -f documentation
	to rspec-load rspec broken_spec.rb
	both minitest ruby test/cart_test.rb --seed 1
	to minitest-verbose ruby test/cart_test.rb --seed 1 -v
	for reporter in Default Spec; do REPORTER=${reporter}Reporter to "minitest-${reporter,}-reporter" ruby test/cart_test.rb --seed 1; done
	REPORTER=JUnitReporter ruby test/cart_test.rb >/dev/null
	cp test/reports/*.xml "$out/minitest.xml"
}

make_python() {
	cd python
	both unittest /usr/bin/python3 -m unittest
	to unittest-verbose /usr/bin/python3 -m unittest -v
	/usr/bin/python3 -m xmlrunner --output-file "$out/unittest.xml" >/dev/null 2>&1
}

make_php() {
	cd php
	both phpunit phpunit --log-junit "$out/phpunit.xml" tests
	to phpunit-verbose phpunit -v tests
}

make_elixir() {
	cd elixir
	both exunit elixir cart_test.exs
	VERBOSE=1 to exunit-trace elixir cart_test.exs
}

make_cpp() {
	cd cpp
	cmake -B build >/dev/null && cmake --build build >/dev/null && cd build
	to gtest ./cart_test --gtest_output="xml:$out/gtest.xml"
	both gtest-brief ./cart_test --gtest_brief=1
	CRASH=1 to gtest-crash ./cart_test
	both ctest ctest --output-junit "$out/ctest.xml"
	to ctest-verbose ctest -V -j 2
	touch first-try
	to ctest-repeat ctest --output-on-failure --repeat until-pass:2
}

# It needs make_cpp's program.
make_bazel() {
	cd bazel
	local bazel="bazel --batch --output_user_root=$top/bazel-home test //shop:all --experimental_repository_disable_download --spawn_strategy=local"
	bazel="$bazel --test_env=MENDED --test_env=CART=$top/cpp/build/cart_test --test_env=STATE=$PWD"
	touch first-try
	to bazel-errors $bazel --test_output=errors
	both bazel $bazel
}

make_dotnet() {
	cd dotnet
	local sdk=$(dirname "$(find "$DOTNET_ROOT/sdk" -name vstest.console.dll | head -1)")
	local references=$(find "$DOTNET_ROOT"/packs/Microsoft.NETCore.App.Ref -name 'System*.dll' -path '*/ref/*' -printf '-r:%p ')
	dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -t:library $references -r:"$sdk/Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" -out:Shop.TestAdapter.dll Shop.cs
	local test="dotnet test Shop.TestAdapter.dll --framework net10.0"
	both dotnet $test --logger "trx;LogFileName=$out/dotnet.trx" --logger 'console;verbosity=minimal'
	to dotnet-normal $test --logger 'console;verbosity=normal'
}

for family in ${@:-jest vitest mocha playwright node monorepo maven gradle rust ruby python php elixir cpp bazel dotnet}; do (make_$family); done
sed -i -E "s#$out/##g; s#$top/[a-z]+#/src/shop#g; s#$top|$(dirname "$top")#/src#g; s#$HOME#/home/ci#g; s#(hostname|computerName)=\"$(hostname)\"#\1=\"ci\"#g; s#([@_])$(hostname)([ _])#\1ci\2#g" "$out"/*.{txt,xml,trx}
