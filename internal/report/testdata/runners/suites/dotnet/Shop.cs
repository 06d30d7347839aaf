// An adapter that gives fixed results, so that the test platform and its loggers run without a framework from NuGet.
using System;
using System.Collections.Generic;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri("executor://shop"), ExtensionUri("executor://shop")]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink) {}
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
    public void Cancel() {}

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var broken = Environment.GetEnvironmentVariable("MENDED") == null ? TestOutcome.Failed : TestOutcome.Passed;
        foreach (var source in sources)
        foreach (var (name, outcome) in new[] {("Adds", TestOutcome.Passed), ("LowersTotal(rate: 0.1)", broken), ("ShipsAbroad", TestOutcome.Skipped)})
        {
            var test = new TestCase("Shop.CartTests." + name.Split('(')[0], new Uri("executor://shop"), source) {DisplayName = "Shop.CartTests." + name};
            var result = new TestResult(test) {Outcome = outcome, Duration = TimeSpan.FromMilliseconds(12)};
            if (outcome == TestOutcome.Failed)
            {
                result.ErrorMessage = "Assert.Equal() Failure\nExpected: 90\nActual:   100";
                result.ErrorStackTrace = "   at Shop.CartTests.LowersTotal(Double rate) in /src/shop/CartTests.cs:line 14";
            }
            handle.RecordResult(result);
        }
    }
}
