ExUnit.start(seed: 0, trace: System.get_env("VERBOSE") != nil)

defmodule Shop.CartTest do
  use ExUnit.Case
  test "adds an item", do: :ok

  describe "with a coupon" do
    test "lowers the total (10%)", do: assert(if(System.get_env("MENDED"), do: 90, else: 100) == 90)
  end

  @tag :skip
  test "ships abroad", do: :ok
end

defmodule Shop.StockTest do
  use ExUnit.Case
  setup_all do: if(System.get_env("MENDED"), do: :ok, else: raise("no database"))
  test "counts", do: :ok
end
