package shop;

import org.junit.*;

public class StockTest {
  @BeforeClass public static void connect() { if (System.getenv("NO_DATABASE") != null) throw new IllegalStateException("no database"); }
  @Test public void counts() { if (System.getenv("CRASH") != null) Runtime.getRuntime().halt(3); }
}
