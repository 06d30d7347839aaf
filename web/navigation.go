package web

// tab is a link to a section, or to a page within one.
type tab struct{ Path, Label, Section string }

// Sections are the navigation, in groups.
func (p *page) Sections() [][]tab {
	upkeep := []tab{{"/sources", "Sources", "sources"}}
	if p.IsMember() {
		upkeep = append(upkeep, tab{"/audit", "Audit log", "audit"}, tab{"/notifications", "Settings", "settings"})
	}
	return [][]tab{
		{{"", "Overview", "overview"}, {"/signal", "Release signal", "signal"}, {"/releases", "Releases", "releases"}},
		{{"/clusters", "Clusters", "clusters"}, {"/tests", "Tests", "tests"}, {"/jobs", "Jobs", "jobs"}, {"/pulls", "Pull requests", "pulls"}},
		{{"/issues", "Issues", "issues"}, {"/bot", "Bot", "bot"}, {"/owners", "Owners", "owners"}},
		upkeep,
	}
}

func (p *page) settingsTabs() []tab {
	tabs := []tab{{Path: "/notifications", Label: "Notifications"}}
	if p.IsAdmin() {
		tabs = append(tabs, tab{Path: "/tokens", Label: "Tokens"}, tab{Path: "/people", Label: "People"})
	}
	return tabs
}

// Tabs are the lists of the page's section, if it has several.
func (p *page) Tabs() []tab {
	return map[string][]tab{
		"clusters": {{Path: "/clusters", Label: "Clusters"}, {Path: "/quarantines", Label: "Quarantine"}, {Path: "/rules", Label: "Rules"}},
		"tests":    {{Path: "/tests", Label: "Failing tests"}, {Path: "/advice", Label: "Advice"}},
		"jobs":     {{Path: "/jobs", Label: "Jobs"}, {Path: "/runs", Label: "Runs"}},
		"pulls":    {{Path: "/pulls", Label: "Tested"}, {Path: "/gate/replay", Label: "Replay of the gate"}},
		"releases": {{Path: "/releases", Label: "Fixes and entries"}, {Path: "/releases/backports", Label: "Missing backports"}},
		"issues":   {{Path: "/issues", Label: "Queues"}, {Path: "/issues/flow", Label: "Flow and labels"}},
		"bot":      {{Path: "/bot", Label: "Drafts"}, {Path: "/bot/log", Label: "Log"}, {Path: "/bot/replay", Label: "Replay"}},
		"settings": p.settingsTabs(),
	}[p.Section]
}

// IsAt reports whether this is the page at a path of the project.
func (p *page) IsAt(path string) bool { return p.path == p.Root()+path }
