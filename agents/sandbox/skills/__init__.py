"""Skills: folders of instructions in the SKILL.md format, which an agent reads when a task calls for one."""
