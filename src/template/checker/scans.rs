//! Groups keywords into scans, each one pass over a name's value. A name gets one scan for all its inline keywords, and
//! one for each list. A list is compiled separately, so that it stays cached when a rule is edited.

use foldhash::{HashMap, HashSet};

use crate::template::keywords::Keyword;
use crate::template::program::{KeywordGroup, Scan};
use crate::template::{SearchCache, Site};

/// While they are compiled, keywords take about forty times their length.
pub const MAX_KEYWORD_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct ScanDrafts<'v> {
    drafts: Vec<ScanDraft<'v>>,
    /// An index into `drafts`, by the subject and the list's name if it is a list.
    indexes: HashMap<(usize, Option<String>), usize>,
}

struct ScanDraft<'v> {
    first_use: Site,
    list: Option<(String, &'v [String])>,
    spelt_out: Vec<Keyword>,
    group_count: usize,
}

impl<'v> ScanDrafts<'v> {
    pub fn add_keywords(&mut self, subject: usize, keywords: &[&str], site: Site) -> KeywordGroup {
        let scan = self.index(subject, None, site);
        let draft = &mut self.drafts[scan];
        let group = draft.group_count;
        draft.group_count += 1;
        for typed in keywords {
            draft.spelt_out.push(Keyword {
                typed: (*typed).to_owned(),
                group,
            });
        }
        KeywordGroup { scan, group }
    }

    pub fn add_list(
        &mut self,
        subject: usize,
        name: String,
        keywords: &'v [String],
        site: Site,
    ) -> KeywordGroup {
        let scan = self.index(subject, Some(name.clone()), site);
        self.drafts[scan].list = Some((name, keywords));
        self.drafts[scan].group_count = 1;
        KeywordGroup { scan, group: 0 }
    }

    fn index(&mut self, subject: usize, list: Option<String>, site: Site) -> usize {
        *self.indexes.entry((subject, list)).or_insert_with(|| {
            self.drafts.push(ScanDraft {
                first_use: site,
                list: None,
                spelt_out: Vec::new(),
                group_count: 0,
            });
            self.drafts.len() - 1
        })
    }

    /// Returns the scans and the total number of groups, or the site at which the keywords exceeded the size limit.
    pub fn compile(self, cache: &mut SearchCache) -> Result<(Vec<Scan>, usize), Site> {
        self.check_size()?;
        let mut scans = Vec::new();
        let mut first_group = 0;
        for draft in self.drafts {
            let mut keywords = draft.spelt_out;
            if let Some((_, list)) = &draft.list {
                for typed in *list {
                    keywords.push(Keyword {
                        typed: typed.clone(),
                        group: 0,
                    });
                }
            }
            scans.push(Scan {
                keywords: cache.keywords(keywords).map_err(|_| draft.first_use)?,
                list: draft.list.map(|(name, _)| name),
                first_group,
            });
            first_group += draft.group_count;
        }
        Ok((scans, first_group))
    }

    fn check_size(&self) -> Result<(), Site> {
        let mut counted_lists = HashSet::default();
        let mut bytes = 0;
        for draft in &self.drafts {
            for keyword in &draft.spelt_out {
                bytes += keyword.typed.len();
            }
            if let Some((name, list)) = &draft.list
                && counted_lists.insert(name)
            {
                bytes += list.iter().map(String::len).sum::<usize>();
            }
            if bytes > MAX_KEYWORD_BYTES {
                return Err(draft.first_use);
            }
        }
        Ok(())
    }
}
