package bcm2712

import "github.com/voln-vp/voln-vp/model"

// Board is what the firmware tells a guest about the board.
type Board struct {
	Revision    uint32 // the revision code, such as 0xd04170 for a Pi 5 with 8 GiB
	CommandLine string
}

// Property tags.
const (
	tagFirmwareRevision = 0x00000001
	tagFirmwareVariant  = 0x00000002
	tagFirmwareHash     = 0x00000003
	tagBoardModel       = 0x00010001
	tagBoardRevision    = 0x00010002
	tagMACAddress       = 0x00010003
	tagSerialNumber     = 0x00010004
	tagARMMemory        = 0x00010005
	tagVideoCoreMemory  = 0x00010006
	tagClocks           = 0x00010007
	tagGetPowerState    = 0x00020001
	tagSetPowerState    = 0x00028001
	tagGetClockState    = 0x00030001
	tagSetClockState    = 0x00038001
	tagGetClockRate     = 0x00030002
	tagSetClockRate     = 0x00038002
	tagMaxClockRate     = 0x00030004
	tagTemperature      = 0x00030006
	tagMinClockRate     = 0x00030007
	tagMaxTemperature   = 0x0003000a
	tagGetDomainState   = 0x00030030
	tagSetDomainState   = 0x00038030
	tagThrottled        = 0x00030046
	tagMeasuredClock    = 0x00030047
	tagNotifyReboot     = 0x00030048
	tagCommandLine      = 0x00050001
)

const (
	videoCoreBase = 0x3fc0_0000
	videoCoreSize = 0x0040_0000

	stateOn      = 1 << 0
	stateUnknown = 1 << 1 // there is no such clock or device

	clockIDs     = 17
	powerDevices = 11
	powerDomains = 24
)

// clockRange gives the lowest and highest rate of a clock in hertz, or zeros if there is
// no such clock.
func clockRange(id uint32) (lowest, highest uint32) {
	const mhz = 1_000_000
	switch id {
	case 1, 12: // SD
		return 200 * mhz, 200 * mhz
	case 2: // UART
		return 44 * mhz, 44 * mhz
	case 3: // ARM
		return 1500 * mhz, 2400 * mhz
	case 4, 5, 7, 16: // core, V3D, ISP, display
		return 500 * mhz, 910 * mhz
	case 13, 14: // HDMI
		return 75 * mhz, 648 * mhz
	default:
		return 0, 0
	}
}

// firmware answers property tags. What a guest sets, it reads back; nothing else follows.
type firmware struct {
	env   *model.Env
	board Board
	state struct {
		clockRate          [clockIDs]uint32
		clockOn            [clockIDs]bool
		deviceOn, domainOn [32]bool
	}
}

func newFirmware(env *model.Env, board Board) *firmware {
	f := &firmware{env: env, board: board}
	for id := range uint32(clockIDs) {
		_, f.state.clockRate[id] = clockRange(id)
		f.state.clockOn[id] = true
	}
	env.Keep(&f.state)
	return f
}

// answer gives the value of a tag whose request starts with the words id and setting.
func (f *firmware) answer(tag, id, setting uint32) (value []byte, known bool) {
	switch tag {
	case tagFirmwareRevision:
		return words(1708097321), true // a Unix time
	case tagFirmwareVariant:
		return words(1), true
	case tagFirmwareHash:
		return make([]byte, 20), true
	case tagBoardModel, tagThrottled:
		return words(0), true
	case tagBoardRevision:
		return words(f.board.Revision), true
	case tagMACAddress:
		return []byte{0x02, 0, 0, 0x27, 0x12, 0x05}, true // locally administered
	case tagSerialNumber:
		return words(0x2712_0005, 0), true
	case tagARMMemory:
		return words(0, videoCoreBase), true
	case tagVideoCoreMemory:
		return words(videoCoreBase, videoCoreSize), true
	case tagTemperature:
		return words(id, 45_000), true
	case tagMaxTemperature:
		return words(id, 85_000), true
	case tagNotifyReboot:
		return nil, true
	case tagCommandLine:
		return append([]byte(f.board.CommandLine), 0), true
	case tagGetPowerState, tagSetPowerState:
		return onOff(f.state.deviceOn[:powerDevices], id, tag == tagSetPowerState, setting), true
	case tagGetDomainState, tagSetDomainState:
		return onOff(f.state.domainOn[:powerDomains], id, tag == tagSetDomainState, setting), true
	default:
		return f.answerClock(tag, id, setting)
	}
}

func (f *firmware) answerClock(tag, id, setting uint32) (value []byte, known bool) {
	lowest, highest := clockRange(id)
	exists := highest != 0
	switch tag {
	case tagClocks:
		for id := range uint32(clockIDs) {
			if _, highest := clockRange(id); highest != 0 {
				value = append(value, words(0, id)...) // parent and ID
			}
		}
		return append(value, words(0, 0)...), true
	case tagGetClockState, tagSetClockState:
		if !exists {
			return words(id, stateUnknown), true
		}
		return onOff(f.state.clockOn[:], id, tag == tagSetClockState, setting), true
	case tagGetClockRate, tagSetClockRate, tagMeasuredClock:
		if !exists {
			return words(id, 0), true
		}
		if tag == tagSetClockRate {
			f.state.clockRate[id] = min(max(setting, lowest), highest)
		}
		return words(id, f.state.clockRate[id]), true
	case tagMinClockRate:
		return words(id, lowest), true
	case tagMaxClockRate:
		return words(id, highest), true
	default:
		return nil, false
	}
}

// onOff answers a tag that gets or sets one of a row of switches.
func onOff(switches []bool, id uint32, set bool, setting uint32) []byte {
	if id >= uint32(len(switches)) {
		return words(id, stateUnknown)
	}
	if set {
		switches[id] = setting&stateOn != 0
	}
	return words(id, model.Flag(switches[id], stateOn))
}
