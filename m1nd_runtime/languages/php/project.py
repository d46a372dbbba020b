"""What composer.json says about a project."""

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.manifests import dig, json_fault, load_jsonc, text_at

_RUNNERS = {"pestphp/pest": "pest", "phpunit/phpunit": "phpunit", "symfony/phpunit-bridge": "simple-phpunit"}
_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_START_SCRIPTS = ("artisan", "bin/console", "public/index.php", "index.php")


def composer_fault(text: str) -> str | None:
    """Composer takes neither comments nor trailing commas."""
    return json_fault(text) or (None if text.lstrip().startswith("{") else "not a JSON object")


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts()
    text = files.text("composer.json")
    if text is None:
        return facts
    composer = load_jsonc(text)
    facts.name, facts.description = text_at(composer, "name"), text_at(composer, "description")
    commands = dig(composer, "bin")
    for path in commands if isinstance(commands, list) else [commands]:
        if isinstance(path, str) and files.exists(path):
            facts.entry_points.append(EntryPoint("command", path.rpartition("/")[2], path, "composer.json"))
    facts.entry_points += [
        EntryPoint("module", f"php {path}", path) for path in _START_SCRIPTS if files.exists(path)
    ]
    if dig(composer, "scripts", "test"):
        facts.test_commands.append(TestCommand("composer test", "composer.json"))
    runner = next((name for package, name in _RUNNERS.items() if dig(composer, "require-dev", package)), None)
    settings = next(filter(files.exists, _PHPUNIT_SETTINGS), None)
    if runner or settings:
        facts.test_commands.append(
            TestCommand(f"vendor/bin/{runner or 'phpunit'}", settings or "composer.json")
        )
    return facts
