#include <cstdio>
#include <cstdlib>

#include <gtest/gtest.h>

const bool mended = std::getenv("MENDED");

TEST(Cart, Adds) { std::printf("adding"); }
TEST(Cart, LowersTotal) { EXPECT_EQ(mended ? 90 : 100, 90); }
TEST(Cart, Syncs) { EXPECT_NE(std::remove("first-try"), 0) << "not in sync yet"; }
TEST(Cart, ShipsAbroad) { GTEST_SKIP() << "no courier"; }

struct Size : testing::TestWithParam<int> {};
TEST_P(Size, Fits) { EXPECT_TRUE(mended || GetParam() < 2); }
INSTANTIATE_TEST_SUITE_P(Hats, Size, testing::Values(1, 2));

TEST(Stock, Counts) { if (std::getenv("CRASH")) std::abort(); }
