//! A profile is a folder under `$DSH_HOME/profiles` whose `package.json` lists bundles of rows.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;

use crate::base::{Home, Position, Problem, SourceFile, os};

pub(crate) const PATCH_FILE: &str = "cordis.patch.yml";
const MANIFEST: &str = "package.json";
const BASE_BUNDLE: &str = "@deepseek-ai/dsh-base";

/// What `qdsh --profile NAME` starts. Each app has a built-in profile and a command of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frontend {
    Headless,
    Web,
    Sdk,
    Acp,
}

impl Frontend {
    const ALL: [Self; 4] = [Self::Headless, Self::Web, Self::Sdk, Self::Acp];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|app| app.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Headless => "headless",
            Self::Web => "web",
            Self::Sdk => "sdk",
            Self::Acp => "acp",
        }
    }

    fn bundle(self) -> &'static str {
        match self {
            Self::Headless => "@deepseek-ai/dsh-headless",
            Self::Web => "@deepseek-ai/dsh-web-app",
            Self::Sdk => "@deepseek-ai/dsh-sdk-app",
            Self::Acp => "@deepseek-ai/dsh-acp-app",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub name: String,
    /// A built-in profile needs no folder, so this may not exist.
    pub dir: PathBuf,
    /// Chosen by the last bundle that is an app.
    pub app: Option<Frontend>,
    pub bundles: Vec<Bundle>,
}

#[derive(Clone, Debug)]
pub(crate) enum Bundle {
    /// The rows inside the binary.
    Base,
    /// An installed package, and where the profile lists it.
    Package { name: String, at: Position },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    dsh: Declared,
}

#[derive(Default, Deserialize)]
struct Declared {
    profile: Option<ProfileSection>,
    bundle: Option<BundleSection>,
}

#[derive(Deserialize)]
struct ProfileSection {
    bundles: Vec<String>,
}

#[derive(Deserialize)]
struct BundleSection {
    patch: Patches,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`patch` must be a path or a list of paths")]
enum Patches {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl Profile {
    pub(crate) const EMPTY_PATCH: &str = "# This profile's patch. Replace [] with entries.\n[]\n";

    pub(crate) fn exists(home: &Home, name: &str) -> bool {
        Self::folder(home, name).is_ok_and(|folder| folder.join(MANIFEST).exists())
    }

    pub(crate) fn load(home: &Home, name: &str) -> Result<Self, Problem> {
        let (dir, built_in) = (Self::folder(home, name)?, Frontend::named(name));
        let mut profile = Self { name: name.to_owned(), dir, app: built_in, bundles: vec![Bundle::Base] };
        let Some(file) = SourceFile::read_if_present(&profile.manifest())? else {
            return if built_in.is_some() { Ok(profile) } else { Err(missing(home, name)) };
        };
        let Some(ProfileSection { bundles }) = declared(&file)?.profile else {
            let fix = format!(r#"add "dsh": {{ "profile": {{ "bundles": ["{BASE_BUNDLE}"] }} }}"#);
            let problem = Problem::new("the profile lists no bundles").at(&Position::line_of(&file, 1));
            return built_in.map(|_| profile).ok_or(problem.fix(fix));
        };
        profile.bundles.clear();
        for name in bundles {
            if let Some(app) = Frontend::ALL.into_iter().find(|app| app.bundle() == name) {
                profile.app = Some(app);
            } else if name == BASE_BUNDLE {
                profile.bundles.push(Bundle::Base);
            } else {
                // `dependencies` names the package too, but as a key.
                let (quoted, as_key) = (format!("\"{name}\""), format!("\"{name}\":"));
                let line =
                    file.text.lines().position(|line| line.contains(&quoted) && !line.contains(&as_key));
                let at = Position::line_of(&file, line.unwrap_or(0) + 1);
                profile.bundles.push(Bundle::Package { name, at });
            }
        }
        Ok(profile)
    }

    /// Creates a profile with the bundles of a built-in one. It never touches a folder that exists.
    pub(crate) fn create(home: &Home, name: &str, template: &str) -> Result<PathBuf, Problem> {
        let names = Frontend::ALL.map(Frontend::name);
        let app = Frontend::named(template).ok_or_else(|| {
            Problem::new(format!("there is no built-in profile `{template}`"))
                .fix(format!("choose one of {}", names.join(", ")))
        })?;
        if Frontend::named(name).is_some() {
            return Err(Problem::new(format!("`{name}` is a built-in profile")).fix("choose another name"));
        }
        let dir = Self::folder(home, name)?;
        let manifest = Self::first_manifest(name, Some(app));
        let written = os::create_folder_with(&dir, |draft| {
            fs::write(draft.join(PATCH_FILE), Self::EMPTY_PATCH)?;
            fs::write(draft.join(MANIFEST), format!("{manifest:#}\n"))
        });
        match written {
            Ok(()) => Ok(dir),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Problem::new(format!("{} already exists", dir.display()))
                    .fix("leave out --from-default-profile to use it, or choose another name"))
            }
            Err(error) => Err(Problem::new(format!("cannot create {}: {error}", dir.display()))),
        }
    }

    /// The `package.json` that a new profile starts with.
    pub(crate) fn first_manifest(name: &str, app: Option<Frontend>) -> serde_json::Value {
        let bundles: Vec<_> = [BASE_BUNDLE].into_iter().chain(app.map(Frontend::bundle)).collect();
        json!({
            "name": format!("dsh-profile-{name}"),
            "private": true,
            "dependencies": {},
            "dsh": { "profile": { "bundles": bundles } },
        })
    }

    pub(crate) fn folder(home: &Home, name: &str) -> Result<PathBuf, Problem> {
        if Path::new(name).file_name().is_none_or(|last| last != name)
            || name.contains('\\')
            || name == "node_modules"
        {
            return Err(Problem::new(format!("`{name}` cannot be the name of a profile"))
                .fix(format!("give the name of a folder in {}", home.profiles().display())));
        }
        os::check_name(name).map_err(|cause| Problem::new(cause).fix("give the profile another name"))?;
        Ok(home.profiles().join(name))
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.dir.join(MANIFEST)
    }

    /// The patch files of an installed bundle, which is looked for where Node would look.
    pub(crate) fn patches_of(&self, package: &str, listed: &Position) -> Result<Vec<PathBuf>, Problem> {
        let refuse = |cause: &str, fix: &str| {
            Problem::new(format!("the bundle {package} {cause}")).at(listed).fix(fix)
        };
        let mut folders = self.dir.ancestors().map(|dir| dir.join("node_modules").join(package));
        let dir = folders.find(|dir| dir.join(MANIFEST).exists()).ok_or_else(|| {
            let fix =
                format!("run `qdsh plugin --profile {} add SOURCE`, or remove it from `bundles`", self.name);
            refuse("is not installed", &fix)
        })?;
        let section = declared(&SourceFile::read(&dir.join(MANIFEST))?)?.bundle.ok_or_else(|| {
            refuse(
                "has no `dsh.bundle.patch` in its package.json",
                "remove it from `bundles`, and insert it as a row",
            )
        })?;
        let patches = match section.patch {
            Patches::One(patch) => vec![patch],
            Patches::Many(patches) => patches,
        };
        Ok(patches.iter().map(|patch| dir.join(patch).components().collect()).collect())
    }
}

fn declared(file: &std::sync::Arc<SourceFile>) -> Result<Declared, Problem> {
    let invalid = |error: serde_json::Error| {
        Problem::new(format!("invalid {MANIFEST}: {error}")).at(&Position::line_of(file, error.line()))
    };
    Ok(serde_json::from_str::<Manifest>(&file.text).map_err(invalid)?.dsh)
}

fn missing(home: &Home, name: &str) -> Problem {
    let folders = fs::read_dir(home.profiles()).into_iter().flatten().flatten();
    let own: Vec<_> = folders
        .filter(|folder| folder.path().join(MANIFEST).exists())
        .filter_map(|folder| folder.file_name().into_string().ok())
        .collect();
    let manifest = home.profiles().join(name).join(MANIFEST);
    Problem::new(format!("there is no profile `{name}`: {} does not exist", manifest.display()))
        .fix("add `--from-default-profile headless` to create it")
        .suggesting(name, own.iter().map(String::as_str).chain(Frontend::ALL.map(Frontend::name)))
}
