def test_an_enum_s_members_are_nodes_with_uses(repo):
    repo.write(
        {
            "kind.ts": "export enum Kind { Plain, 'Two words' = 2, Fancy = 'fancy' }\n",
            "use.ts": "import { Kind } from './kind'\nexport const chosen = Kind.Fancy\n",
        }
    )
    assert {"file::kind.ts::var::Kind.Plain", "file::kind.ts::var::Kind.Two words"} <= repo.nodes().keys()
    assert ("use.ts::chosen", "kind.ts::Kind.Fancy") in repo.edges("references")
