import os
import unittest

MENDED = "MENDED" in os.environ


class CartTest(unittest.TestCase):
    def test_adds(self):
        print("adding", flush=True)

    def test_lowers_total(self):
        """A coupon lowers the total."""
        self.assertEqual(90 if MENDED else 100, 90)

    def test_sizes(self):
        for size in (1, 2):
            with self.subTest(size=size):
                self.assertTrue(MENDED)

    @unittest.skip("no courier")
    def test_ships_abroad(self):
        pass


class StockTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not MENDED:
            raise OSError("no database")

    def test_counts(self):
        pass
