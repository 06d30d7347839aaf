require 'rspec/retry'
RSpec.configure { |config| config.verbose_retry = config.display_try_failure_messages = true }
mended = ENV.key?('MENDED')
tries = 0
RSpec.describe 'Cart' do
  it('adds an item') {}
  context 'with a coupon' do
    it('lowers the total (10%)') { expect(mended ? 90 : 100).to eq(90) }
  end
  it('syncs', retry: 2) { expect(mended || (tries += 1) > 1).to be(true) }
  it 'ships abroad'
  it('has no hat') { raise 'it has one' unless mended }
end
