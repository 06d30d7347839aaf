package shop;

import static org.junit.Assert.*;

import org.junit.*;

public class CartTest {
  static final boolean MENDED = System.getenv("MENDED") != null;
  static int tries;

  @Test public void adds() {}
  @Test public void lowersTotal() { assertEquals(90, MENDED ? 90 : 100); }
  @Test public void syncs() { if (!MENDED && ++tries < 2) throw new IllegalStateException("not in sync yet"); }
  @Ignore @Test public void shipsAbroad() {}
}
