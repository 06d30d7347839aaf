module.exports = {testDir: 'tests', retries: 1, workers: 1, projects: [{name: 'chromium'}]};
