/* The installed completions, in real shells on a terminal, found in each shell's usual way. */
#include "tests/support/installed.h"
#include "tests/support/plans.h"

#define PREFIX "\"$X/it's a & prefix\""
#define SHELL_PROMPT "ready> "

/* What is typed, and the words that the line then has. Each tab has one candidate. */
static const char *const cases[][2] = {
    {"wicket appr\t", "wicket|approve"},
    {"wicket approve \t", "wicket|approve|3"},
    {"wicket approve --for 2h \t--ye\t", "wicket|approve|--for|2h|3|--yes"},
    {"wicket deny --note 'a b' \t", "wicket|deny|--note|a b|3"},
    {"wicket revoke \t", "wicket|revoke|1"},
    {"wicket show 1 3 \t", "wicket|show|1|3|2"},
    {"wicket approve 3 \t", "wicket|approve|3"},
    {"wicket run --net al\t", "wicket|run|--net|allowlist"},
    {"wicket run --net=al\t", "wicket|run|--net=allowlist"},
    {"wicket run --limit mem\t2G", "wicket|run|--limit|memory=2G"},
    {"wicket run --host a:1 --profile mi\t", "wicket|run|--host|a:1|--profile|mine"},
    {"wicket run --read two\t", "wicket|run|--read|two words"},
    {"wicket run --read two\\ w\t", "wicket|run|--read|two words"},
    {"wicket run --read=REA\t", "wicket|run|--read=README"},
    {"wicket run --workspace sub\tx", "wicket|run|--workspace|subdirectory/x"},
    {"wicket run --env A=b -- some-ag\t", "wicket|run|--env|A=b|--|some-agent"},
    {"wicket run some-agent REA\t", "wicket|run|some-agent|README"},
    {"wicket profile ch\tmi\t", "wicket|profile|check|mine"},
};

static void prepare(struct world *world)
{
    assert_ok(install_with(world, "PREFIX=" PREFIX));
    queue_one_of_each(world);
    world_write(world, "../.config/wicket/profiles/mine.profile", "include default\n");
    world_write(world, "../bin/words", "#!/bin/sh\nIFS='|'; echo \"words: $*; end\"\n");
    assert_ok(shell(world, "touch 'two words' subfile ~/bin/some-agent && chmod +x ~/bin/* && "
                           "mkdir subdirectory"));
}

static void try_cases(struct world *world, const char *command)
{
    prepare(world);
    struct job *job = job_start_on_terminal(
        world, "PATH=~/bin:$PATH XDG_DATA_DIRS=" PREFIX "/share exec %s", command);

    job_resize(job, 200, 24);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job_await(job, SHELL_PROMPT);
        /* Ctrl-A goes to the start of the line. */
        job_type(job, world_text(world, "%s\001words \r", cases[i][0]));
        assert_contains(job_await(job, "; end"), world_text(world, "words: %s; end", cases[i][1]));
    }
    assert_ok(shell(world, "test ! -e planted"));
}

static void bash_with_bash_completion(void **state)
{
    world_write(*state, "../.bashrc",
                "PS1='" SHELL_PROMPT "'\n. /usr/share/bash-completion/bash_completion\n");
    try_cases(*state, "bash -i");
}

static void bash_alone(void **state)
{
    world_write(*state, "../.bashrc",
                "PS1='" SHELL_PROMPT "'\n! declare -F _command_offset || exit\n"
                ". \"$XDG_DATA_DIRS/bash-completion/completions/wicket\"\n");
    try_cases(*state, "bash -i");
}

static void zsh(void **state)
{
    world_write(*state, "../.zshrc",
                "PS1='" SHELL_PROMPT "'\nbindkey -e\nfpath+=($XDG_DATA_DIRS/zsh/site-functions)\n"
                "autoload -U compinit\ncompinit -u\n");
    try_cases(*state, "zsh -d -i");
}

static void fish(void **state)
{
    world_write(*state, "../.config/fish/config.fish",
                "function fish_prompt; printf '" SHELL_PROMPT "'; end\n");
    /* Else it starts to read every man page. */
    assert_ok(shell(*state, "mkdir -p ~/.local/share/fish/generated_completions "
                            "~/.cache/fish/generated_completions"));
    try_cases(*state, "fish -i");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(bash_with_bash_completion),
        WORLD_TEST(bash_alone),
        WORLD_TEST(zsh),
        WORLD_TEST(fish),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
